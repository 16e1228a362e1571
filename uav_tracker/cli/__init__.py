"""The uav-tracker command."""
