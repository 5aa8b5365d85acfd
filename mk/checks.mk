# Checks for developers.
