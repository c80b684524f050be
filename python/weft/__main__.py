import sys

from weft._cli import main

sys.exit(main())
