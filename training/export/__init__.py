"""`export`: a recording as ControlNet conditions, and repainted by a pipeline that the user names."""
