"""What Review draws beside its cases."""
