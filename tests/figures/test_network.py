import numpy as np
import pandas as pd
import pytest

from lsc_helpers.figures.network import positions


def test_a_chain_is_laid_out_in_a_line_with_unlinked_substations_apart(logged_chain):
    study = logged_chain()
    chain = positions(study, study.neighbours).to_numpy()
    first, second = np.linalg.norm(np.diff(chain, axis=0), axis=1)
    assert [second, np.linalg.norm(chain[2] - chain[0])] == pytest.approx([first, 2 * first], rel=0.05)

    pair = positions(study, pd.DataFrame({"a": ["a"], "b": ["b"]})).to_numpy()
    near, far = np.linalg.norm(pair[1:] - pair[0], axis=1)
    assert far == pytest.approx(2 * near, rel=0.05)


def test_a_lone_substation_has_a_place(logged_chain):
    study = logged_chain().subset(["a"])
    assert positions(study, study.neighbours).to_numpy().tolist() == [[0, 0]]
