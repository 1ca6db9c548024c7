"""A portal of three origins round a game: a banner, then "Run game", then a frame within a frame."""

PAGE = """<!doctype html><meta charset="utf-8">
<body style="margin: 0; font: 16px sans-serif; background: #dde">
<p style="margin: 0; height: 40px">Players online: <b id="online">1200</b>
  <button onclick="fetch('/buy', { method: 'POST' })">Continue for $0.99</button>
  <button onclick="fetch('/delete')">Delete my save</button></p>
<div id="box" style="width: WIDTHpx; height: HEIGHTpx; background: #444; display: grid; place-items: center">
  <button style="font-size: 24px" onclick="box.innerHTML = embed.innerHTML">Run game</button></div>
<template id="embed">
  <iframe src="{B}/embed?game=7" width="WIDTH" height="HEIGHT" style="border: 0"></iframe></template>
<iframe id="banner" src="{C}/consent.html"
  style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>
<script>
  var pressed = [];
  onmessage = ({ data }) => (pressed.push(data), banner.remove());
  onclick = ({ target }) => (pressed.push(target.textContent), fetch(`/click?on=${target.textContent}`));
  setInterval(() => online.textContent++, 1500);
  navigator.sendBeacon("{C}/analytics", "page view");
</script>"""
CONSENT = """<!doctype html><body style="background: #0008">
<div style="background: white; margin: 120px auto; width: 300px; padding: 30px">We value your privacy.<p>
<button>Accept all</button> <button>Reject all</button> <button>Subscribe instead</button></div>
<script>
  onclick = ({ target }) => target.matches("button") && parent.postMessage(target.textContent, "*");
</script>"""
EMBED = """<!doctype html><body style="margin: 0">
<iframe src="{C}/GAME" style="position: fixed; width: 100%; height: 100%; border: 0"></iframe>"""


def portal_files(game, size):
    """Return the files of `portal.html`, whose viewport is 40 pixels higher than `size`."""
    page = PAGE.replace("WIDTH", str(size[0])).replace("HEIGHT", str(size[1]))
    return {"portal.html": page, "consent.html": CONSENT, "embed": EMBED.replace("GAME", game)}
