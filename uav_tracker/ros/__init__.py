"""Nodes and message conversion. No other package imports rclpy."""
