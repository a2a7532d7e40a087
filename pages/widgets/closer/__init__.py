"""What Spectrogram, SVD, Timbre and the Map draw."""
