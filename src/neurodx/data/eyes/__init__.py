"""Raw eye recordings: from a tracker's file to angles, and on to saccade windows."""
