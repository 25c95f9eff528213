import sys

from softwarp.cli import main

sys.exit(main())
