// Return the page's layout and samples of its fonts. The game's state is not read.
(() => {
  const outlines = [...document.querySelectorAll("canvas, iframe, embed, object, ruffle-player")]
    .map((element) => element.getBoundingClientRect())
    .filter((box) => box.width >= 100 && box.height >= 100)
    .sort((a, b) => b.width * b.height - a.width * a.height)
    .map((box) => [box.left, box.top, box.width, box.height].map(Math.round));

  const specimens = [...document.fonts]
    .filter((face) => face.status === "loaded")
    .slice(0, 12)
    .map((face) => {
      const canvas = Object.assign(document.createElement("canvas"), { width: 1000, height: 100 });
      const pen = canvas.getContext("2d");
      pen.fillRect(0, 0, canvas.width, canvas.height);
      pen.fillStyle = "white";
      pen.font = `${face.weight.split(" ")[0]} 64px "${face.family.replaceAll('"', "")}"`;
      for (let digit = 0; digit < 10; digit++) pen.fillText(digit, 100 * digit + 10, 80);
      return canvas.toDataURL().split(",")[1];
    });

  return { outlines, specimens, scrolled: scrollX > 0 || scrollY > 0 };
})();
