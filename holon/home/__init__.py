"""The files of a home: where they are, how they are read, and how they change durably."""
