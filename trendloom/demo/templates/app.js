// Builds the product list in the browser. Values become text nodes, never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function card({ url, image, name, price, was, stars, stock }) {
  const photo = element("img", { src: image, alt: name, width: 384, height: 512 });
  const offer = [element("span", { className: "price" }, price), " ", element("del", {}, was)];
  return element(
    "li",
    { className: "product-card" },
    element("a", { href: url }, photo, element("h2", {}, name)),
    element("p", {}, ...offer),
    element("p", { className: "quiet" }, `${stars} · ${stock}`),
  );
}

const root = document.getElementById("root");
const { title, items } = await (await fetch(root.dataset.source)).json();
root.append(element("h1", {}, title), element("ul", { className: "grid" }, ...items.map(card)));
