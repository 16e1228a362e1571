"""Video, images, label files and drawing."""
