# SPDX-License-Identifier: MIT
"""Runs CPython's own tests of zlib and gzip, none of which may fail."""
import sys
import unittest

suite = unittest.defaultTestLoader.loadTestsFromNames(['test.test_zlib', 'test.test_gzip'])
result = unittest.TextTestRunner().run(suite)
sys.exit(not result.wasSuccessful() or result.testsRun - len(result.skipped) < 100)
