"""Files, frames and environments into Episodes."""
