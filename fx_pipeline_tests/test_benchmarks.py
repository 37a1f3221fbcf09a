"""The benchmarks' rivals give the product's answers. Their times are not looked at here."""

import subprocess
import sys

from fx_pipeline_tests.building import ROOT


def test_sql_and_a_decimal_loop_agree_with_check():
    command = [sys.executable, "-m", "evals.benchmarks", "csv", "--scale", "0.005", "--repeats", "1"]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert output.count("agree on all 10,000 lines") == 2
