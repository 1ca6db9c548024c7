// Update lists and inputs in place. An element that was replaced would lose the user's typing or click.
export const $ = (id) => document.getElementById(id);

export function element(kind, properties, ...children) {
  const made = Object.assign(document.createElement(kind), properties);
  made.append(...children);
  return made;
}

// An input is marked from the first keystroke until its change is sent.
addEventListener("input", ({ target }) => (target.isEdited = true), true);
for (const type of ["change", "blur"]) addEventListener(type, ({ target }) => (target.isEdited = false), true);

export function show(input, value) {
  if (!input.isEdited && input.value !== String(value)) input.value = value;
}

export function entry(changed, properties = {}) {
  return element("input", { onchange: ({ target }) => changed(target.value.trim()), spellcheck: false, ...properties });
}

export function remover(onclick, what) {
  return element("button", { onclick, ariaLabel: `Remove ${what}` }, "×");
}

// `make(item)` returns a row. If the row has a method `update(item)`, that is called on every redraw.
export function fill(list, items, keyOf, make) {
  const old = new Map([...list.children].map((row) => [row.dataset.key, row]));
  const rows = items.map((item) => {
    const key = JSON.stringify(keyOf(item));
    const row = old.get(key) ?? make(item);
    row.dataset.key = key;
    old.delete(key);
    row.update?.(item);
    return row;
  });
  old.forEach((row) => row.remove());
  rows.forEach((row, place) => list.children[place] === row || list.insertBefore(row, list.children[place] ?? null));
}
