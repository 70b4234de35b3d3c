# The chart as it comes.
