"""Instruction forms with expected values that owe nothing to softwarp. They run on any device."""
