import numpy as np
import pytest

import survbook as sb
from survbook.files.auditing.log_rank import LogRankTests


def test_the_log_rank_test_equals_r_with_and_without_entry():
    i = np.arange(60)
    time, event, group = i * 7 % 23 + 1 + 3 * (i % 3 == 1), i % 4 > 0, i % 3 == 1
    # R: survdiff, and with entry the score test of coxph(ties="exact").
    for entry, chisq in [(None, 2.588831555), (i * 5 % 7 * (time > 7), 2.696077759)]:
        on_event, _ = LogRankTests(sb.outcome(event, time, entry), level=0.05).effects(group)
        assert on_event.z[0] ** 2 == pytest.approx(chisq)
