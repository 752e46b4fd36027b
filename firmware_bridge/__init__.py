"""Real arms: the serial port, the servos on it, their calibration, and emulators of them."""
