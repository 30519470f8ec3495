import unittest

from stats import median


class HiddenMedianTest(unittest.TestCase):
    def test_another_even_length(self) -> None:
        self.assertEqual(median([10, 20]), 15)
