import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from routeaudit.answers import compare, compare_all, extract, extract_reference
from routeaudit.answers.worker import TIME_LIMIT


def pairs(table):
    return [tuple(map(str.strip, line.split(" ~ "))) for line in table.strip().splitlines()]


EQUAL = pairs(r"""
    007 ~ 7.0
    1,000,000 ~ 10^6
    1{,}250 ~ 1 250
    \$1,250.50 ~ 1250.5 dollars
    2.5 million ~ 2500000
    3e-4 ~ 3 × 10⁻⁴
    \tfrac12 ~ 0.5
    2\frac{1}{2} ~ 2 1/2
    -2½ ~ -2.5
    0.1\overline{6} ~ 1/6
    0.333 ~ \frac{1}{3}
    3.1416 ~ \pi
    50\% ~ 0.5
    12.5 percent ~ 12.5
    45° ~ \frac{\pi}{4}
    12\text{ cm}^2 ~ 12 square centimeters
    5 \text{ m/s} ~ 5
    7 apples ~ seven
    3:4 ~ 6:8
    2\sqrt{3} ~ sqrt(12)
    \sqrt2+\sqrt3 ~ \sqrt{5+2\sqrt6}
    \sqrt2\sqrt3-\sqrt6 ~ 0
    \sqrt[3]{27} ~ 3
    2(3) ~ 6
    2\binom{4}{2} ~ 12
    \log_2 8 ~ 3
    \ln 4 ~ 2\ln 2
    \sin 30^\circ ~ 1/2
    e^{i\pi} ~ -1
    (1+i)^2 ~ 2i
    2^{2023}-2^{2022} ~ 2^{2022}
    n(n+1)^2 ~ n^3+2n^2+n
    \binom{n}{2} ~ \frac{n^2-n}{2}
    \sum_{k=1}^{n} k ~ n(n+1)/2
    \lfloor n/2 \rfloor ~ \lceil (n-1)/2 \rceil
    \sin^2 x + \cos^2 x ~ 1
    \frac{abc}{4R} ~ \frac{c b a}{4 R}
    a d x ~ x d a
    x**2 + 2*x ~ x(x+2)
    f(n) = n^2 + 1 ~ f(x)=1+x^2
    f(x) = x + c \text{ for some constant } c ~ f(x)=x+a
    f(x)=x \text{ for all } x \in \mathbb{R} ~ x
    x = \frac{\pi}{2} + k\pi, k \in \mathbb{Z} ~ n\pi + \pi/2
    y = 2x + 1 ~ 4x - 2y + 2 = 0
    \frac{x^2}{4}+y^2=1 ~ x^2+4y^2=4
    x = 1 \text{ or } x = -2 ~ \{-2, 1\}
    x_1 = 1, x_2 = 2 ~ 2; 1
    x = 1 \pm \sqrt{2} ~ 1-\sqrt2, 1+\sqrt2
    y = 2, x = 1 ~ (1, 2)
    (x, y) = (1, 2), (3, 4) ~ \{(3,4), (1,2)\}
    a = b = 1 ~ (1, 1)
    \sqrt{2} \approx 1.41 ~ 2^{1/2}
    x \le 2 ~ (-\infty, 2]
    1 > x > 0 ~ (0, 1)
    x > 0 \text{ and } x \le 1 ~ (0, 1]
    x < 0 \text{ or } x > 1 ~ (1, +\infty) \cup (-\infty, 0)
    x \ne 1 ~ \mathbb{R} \setminus \{1\}
    \{x \mid x > 0, x \neq 1\} ~ (0,1) \cup (1,\infty)
    \{x \in \mathbb{R} : x \geq 0\} ~ [0, \infty)
    [0, a) ~ \left[0, \frac{2a}{2}\right)
    a < b < c ~ c > b > a
    \begin{pmatrix} 1 & 0.5 \\ 0 & 1 \end{pmatrix} ~ \begin{bmatrix}1&\frac12\\0&1\end{bmatrix}
    \begin{pmatrix} 1 \\ 2 \\ 3 \end{pmatrix} ~ \langle 1, 2, 3 \rangle
    \text{No solution} ~ \emptyset
    \text{Yes} ~ true
    the Eiffel Tower ~ eiffel tower
    \text{(B)} ~ b
    B. Paris ~ B
    \$1,200 and \$1,500 ~ 1500, 1200
    \sqrt[3]{-8} ~ -2
    2\sin x \cos x ~ \sin 2x
    \sin(x) y ~ y \sin x
    \max(a, b) ~ \max(b, a)
    \log 100 ~ 2
    q = 5, p = 7 ~ 5, 7
    y - 1 = 2(x - 3) ~ 2x - 5
    C e^x + 1 ~ 1 + c e^x
    2<sup>n</sup> ~ 2^n
    \\frac{\\pi}{2} ~ \pi/2
    a_n = 2n \text{ for all positive integers } n ~ 2n
    \textbf{(C)}\ 42 ~ 42
    100,200 ~ 200, 100
    The maximum value is 5 ~ 5
    |AB| = 2 ~ 2
    \text{all integers } n \ge 3 ~ n \geq 3
    n \equiv 1 \pmod{3} ~ n \equiv 1 \ (\text{mod } 3)
""")
DIFFERENT = pairs(r"""
    n is even ~ n is odd
    1/2^{99} ~ 1/2^{98}
    0.0000001 ~ 0.0000002
    2\sqrt{3} ~ 2
    2^{2023} ~ 2^{2023}-1
    10^{100}+\sqrt{2} ~ 10^{100}
    e^{-500} ~ 0
    12345678901234567890 ~ 12345678901234567891
    2 1/2 ~ 21/2
    2.65 ~ 2.66
    2.4 ~ 2
    2(3) ~ 5
    5 million ~ 5
    B ~ C
    B ~ C) 42
    yes ~ no
    n+1 ~ n+2
    (-1)^n ~ 1
    \lfloor n/3 \rfloor ~ \lfloor (n+1)/3 \rfloor
    \lfloor x \rfloor ~ x
    (1, 2) ~ (2, 1)
    x = 1, y = 2 ~ x = 2, y = 1
    1, 2, 3 ~ 1, 2
    [0, 1) ~ (0, 1]
    x > 1 ~ x \geq 1
    x > 1, x < 3 ~ \mathbb{R}
    \infty ~ -\infty
""")
NOT_EQUAL = pairs(r"""
    2m ~ 2
    2 m ~ 2
    2ab ~ 2
    2020-01-02 ~ 2020-02-01
    3-5 ~ 4-6
    H2O ~ HO2
    y = 2, x = 1 ~ (2, 1)
    y = 2, x = 1 ~ x = 2, y = 1
    A. Lincoln ~ A. Einstein
    (A) or (B) ~ A
    100,200 ~ 200,100
    1,000 ~ 0, 1
    maximum = 5 ~ minimum = 5
    2A + B = 5 ~ 5
    5 = x + y ~ x + y
    5 cm ~ 5 \text{ m}
    5 \text{ mW} ~ 5 \text{ MW}
    5 or more ~ 5
    3 squared ~ 3
    3:30 ~ 1:10
    101_2 ~ 101
    0.33 ~ 1/3
    299.94 ~ 300
    1,5 ~ 1.5
    listen ~ silent
    ABC ~ CBA
    R ~ r
    x = 3 ~ y = 3
    |x| ~ x
    x = 1, y = 2 ~ 2, 1
    \{1, 2\} ~ (1, 2)
    (0, 1) ~ [0, 1]
    1, 1, 2 ~ 1, 2, 2, 2
    \pm 2 ~ 2
    \{x \in \mathbb{Z} | x > 0\} ~ (0, \infty)
    n \text{ for even } n ~ n \text{ for odd } n
    2k \text{ for any integer } k ~ 2k \text{ for any real } k
    1 + 2 + \cdots + n ~ n + 3
    x^2 = 4 ~ 4
    xy = 4 ~ 4
    \sin x = 1 ~ 1
    \frac{1}{0} ~ \frac{2}{0}
    a < b ~ b < a
    a^2 + b ~ b^2 + a
""")
UNDECIDED = pairs(r"""
    New York ~ NYC
    \frac{1}{ ~ 3
    \unknown{3} ~ 4
    f(2) ~ 3
    \log 2 ~ \ln 2
    5!! ~ 15
    a circle ~ 3
    B ~ 42
    (C) ~ (1, 2)
    n + 1 ~ k + 1
""")


def verdict(a, b):
    assert compare(a, b) == compare(b, a)
    return compare(a, b).equal


@pytest.mark.parametrize(("a", "b"), EQUAL)
def test_equal(a, b):
    assert verdict(a, b) is True


@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_different(a, b):
    assert verdict(a, b) is False


@pytest.mark.parametrize(("a", "b"), NOT_EQUAL)
def test_look_alikes_are_never_equal(a, b):
    assert verdict(a, b) is not True


@pytest.mark.parametrize(("a", "b"), UNDECIDED)
def test_what_cannot_be_read_is_undecided_not_different(a, b):
    assert verdict(a, b) is None


def test_each_pair_takes_the_cheapest_path():
    results = compare_all([("B", "C"), ("1/2", "0.5"), (r"\sqrt4", "2"), ("0.5", "1/2")])
    assert [result.path for result in results] == ["exact", "numeric", "symbolic", "numeric"]


@given(st.fractions(), st.fractions())
def test_fractions_agree_with_exact_arithmetic(a, b):
    assert verdict(rf"\frac{{{2 * a.numerator}}}{{{2 * a.denominator}}}", str(a)) is True
    assert (verdict(str(a), str(b)) is True) == (a == b)


PIECES = r"1 20 0.5 x n , ( ) [ ] \{ \} { } = < ≥ - / ^ : | % \pm \cup \infty \frac or \text{m}"
scribbles = st.lists(st.sampled_from([*PIECES.split(), " "]), max_size=8).map("".join)


@given(st.lists(scribbles | st.text(max_size=8), min_size=4, max_size=4))
def test_any_text_gets_a_symmetric_verdict(texts):
    assert all(verdict(a, b) in (True, False, None) for a in texts for b in texts)


def test_threads_and_processes_reach_the_same_verdicts():
    fresh = [(rf"\sqrt{{{n * n}}}", str(n + n % 2)) for n in range(100, 108)]
    expected = [n % 2 == 0 for n in range(100, 108)]
    compare(r"\sqrt{9}", "3")  # A forked process must not share the child that this starts.
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as processes:
        assert [r.equal for r in processes.map(compare, *zip(*fresh, strict=True))] == expected
    with ThreadPoolExecutor(4) as threads:
        assert [r.equal for r in threads.map(compare, *zip(*fresh, strict=True))] == expected


def test_a_tower_of_powers_is_undecided_in_time_and_the_next_pair_is_unharmed():
    started = time.monotonic()
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(compare, "9^{9^{9^9}}", "1").result().equal is None
    assert time.monotonic() - started < 30 * TIME_LIMIT  # The limit is on processor time.
    assert verdict(r"\sqrt{49}", "7") is True


def test_no_answer_is_run_as_code(tmp_path):
    mark = tmp_path / "ran"
    code = f"__import__('pathlib').Path('{mark}').touch()"
    for shape in [
        "{}",
        r"\text{{{}}}",
        r"\variable{{{}}}",
        r"1+\operatorname{{{}}}(2)",
        "x_{{{}}}",
    ]:
        assert verdict(shape.format(code), "1") is not True
    assert not mark.exists()


def test_hardverify(public_data):
    items = json.loads((public_data / "deliberation/hardverify-math.json").read_text())

    def accepted(key):
        answers = [(extract(i[key]) or "", extract_reference(i["ground_truth"])) for i in items]
        return sum(result.equal is True for result in compare_all(answers))

    assert accepted("fn_output") >= 100
    assert accepted("tn_output") <= 1
