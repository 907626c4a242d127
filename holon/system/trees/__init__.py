"""Trees of files, kept with git in a store that has nothing to do with any repository of the user's."""
