"""The coupled example gives the same bits however its models are laid out on ranks."""
import unittest

from runs import Run, in_turns, separate, servers, split


class SameBits(unittest.TestCase):
    def expect_same_bits(self, *layouts):
        reference = Run(self).succeed(separate(1, 1))
        for layout in layouts:
            with self.subTest(layout=layout):
                Run(self).succeed(layout).expect_bits_of(reference)

    def test_the_same_bits_on_any_ranks_with_and_without_servers(self):
        self.expect_same_bits(separate(2, 3), separate(3, 2), separate(1, 1) + servers(1),
                              separate(2, 3) + servers(1), servers(2) + separate(3, 2))

    def test_one_program_with_split_ranks_gives_the_bits_of_two(self):
        self.expect_same_bits(split(1, 1), split(2, 3), split(3, 2) + servers(1))

    def test_taking_turns_gives_the_bits_of_two_programs(self):
        self.expect_same_bits(in_turns(1), in_turns(3), in_turns(2) + servers(1))
