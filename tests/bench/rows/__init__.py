"""One module for each family of rows. All of them are found and run."""
