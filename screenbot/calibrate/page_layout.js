// Return the page's layout. The game's state is not read.
(() => {
  const outlines = [...document.querySelectorAll("canvas, iframe, embed, object, ruffle-player")]
    .map((element) => element.getBoundingClientRect())
    .filter((box) => box.width >= 100 && box.height >= 100)
    .sort((a, b) => b.width * b.height - a.width * a.height)
    .map((box) => [box.left, box.top, box.width, box.height].map(Math.round));

  const content = [visualViewport.width, visualViewport.height].map(Math.floor);
  return { outlines, content, scrolled: scrollX > 0 || scrollY > 0 };
})();
