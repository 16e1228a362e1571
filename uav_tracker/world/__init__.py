"""From tracks in pixels to tracks in metres, and the zones that watch both."""
