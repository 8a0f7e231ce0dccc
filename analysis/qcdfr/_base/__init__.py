"""What every layer needs: errors, reading numbers and text, writing files, and trial indices."""
