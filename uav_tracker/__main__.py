import sys

from uav_tracker.cli.main import main

sys.exit(main())
