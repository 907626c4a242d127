"""What the API and the web page share."""
