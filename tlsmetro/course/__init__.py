"""The tools around the notebooks: exercises, unpacking and export."""
