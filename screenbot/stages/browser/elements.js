// Lists where a frame's visible elements lie in it, and what its controls say. The game's state is not read.
(() => {
  const MAX_WORDS_LENGTH = 80;
  const MAX_BANNER_LENGTH = 4000;
  const BANNER = /cookie|privacy|consent|gdpr|datenschutz|confidentialit|privacidad|personal data/i;
  const LINK = "a[href]:not([href^='#'], [href^='javascript:' i])";
  const BUTTON = "button, a[href], input:is([type=button], [type=submit], [type=image]), [role=button], [onclick]";
  const parentOf = (element) => element.parentElement ?? element.getRootNode().host;

  function kindOf(element, { width, height }) {
    const isLarge = width >= 100 && height >= 100;
    if (element.matches(`${LINK}, ${LINK} *`)) return "link"; // An inline link's box may leave out its picture.
    if (element.matches("form[action], form[method]")) return "form";
    if (element.matches("canvas")) return isLarge && "canvas";
    if (element.matches("iframe")) return isLarge && "frame";
    const parent = parentOf(element);
    const hasHand = (each) => each && getComputedStyle(each).cursor === "pointer";
    if (element.matches(BUTTON) || (hasHand(element) && !hasHand(parent))) return width >= 12 && height >= 12 && "button";
    return isLarge && "box";
  }

  function wordsOf(element) {
    const named = [element.innerText, element.value, element.ariaLabel, element.title, element.alt];
    const words = named.find((each) => typeof each === "string" && each.trim()) ?? "";
    return words.trim().replace(/\s+/g, " ").slice(0, MAX_WORDS_LENGTH);
  }

  // A banner speaks of privacy, and lies over the page or is a frame of its own.
  function isInBanner(element) {
    for (let each = element; each; each = parentOf(each)) {
      const text = each.shadowRoot?.textContent ?? each.innerText ?? "";
      if (each.querySelector("canvas") || (!each.shadowRoot && text.length > MAX_BANNER_LENGTH)) return false;
      const floats = getComputedStyle(each).position !== "static" || each.matches("dialog, [role*=dialog]");
      if (BANNER.test(text) && (floats || (each === document.body && window !== top))) return true;
    }
    return false;
  }

  function* described(root) {
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) yield* described(element.shadowRoot);
      if (!element.checkVisibility({ checkOpacity: true, checkVisibilityCSS: true })) continue;
      const outer = element.getBoundingClientRect();
      const kind = kindOf(element, outer);
      if (!kind) continue;
      const { left, top, width, height } = outer;
      const zoom = width / element.offsetWidth || 1;
      const inner = [left + element.clientLeft, top + element.clientTop, zoom * element.clientWidth, zoom * element.clientHeight];
      const box = kind === "canvas" || kind === "frame" ? inner : [left, top, width, height];
      if (kind !== "button" && kind !== "link") {
        yield { kind, box };
        continue;
      }
      const isOnTop = element.contains(root.elementFromPoint(left + width / 2, top + height / 2));
      yield { kind, box, words: wordsOf(element), is_on_top: isOnTop, is_in_banner: isOnTop && isInBanner(element) };
    }
  }

  return { width: innerWidth, elements: [...described(document)] };
})()
