"""The files that tipwatch itself keeps."""
