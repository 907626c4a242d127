"""The parts of the email channel: its two servers, and how a mail is read and judged."""
