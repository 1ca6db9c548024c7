from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from screenbot.ui.dashboard.picture import in_blocks
from screenbot.ui.dashboard.plot import Series, chart


@given(st.lists(st.floats(-1e100, 1e100), min_size=1, max_size=300), st.integers(30, 90), st.integers(3, 20))
def test_a_chart_fills_its_box_with_an_unbroken_line(values, columns, rows):
    *lines, legend = chart([Series("best", "red", values)], columns, rows).plain.splitlines()
    assert [len(line) for line in lines] == [columns] * (rows - 1)
    assert legend.endswith(str(len(values)))
    margin = lines[0].index("┤") + 1
    assert all("".join(column).strip() for column in zip(*(line[margin:] for line in lines), strict=True))


def test_a_rising_line_ends_at_its_labels():
    top, _, bottom, _ = chart([Series("best", "red", [2, 8])], 20, 4).plain.splitlines()
    assert (top[:3], bottom[:2]) == ("8┤ ", "2┤")
    assert " " not in (top[-1], bottom[2])


def test_a_cell_shows_the_shape_and_the_two_colours_of_its_four_pixels():
    image = Image.new("RGB", (4, 2), (7, 7, 127))
    for place in ((0, 0), (1, 1)):
        image.putpixel(place, (255, 7, 127))
    ((marked, blank),) = in_blocks(image)
    assert (marked.text, blank.text) == ("▚", " ")
    assert (marked.style.color.triplet, marked.style.bgcolor.triplet) == ((255, 7, 127), (7, 7, 127))
