"""Every model, behind one small interface."""
