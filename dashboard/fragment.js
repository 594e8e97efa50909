// Displays a rendered template, follows its links without a reload, and sends its actions to Python.

const RESEND_WINDOW_MS = 5000;
const DOWNLOAD_DEFERRAL_TIMEOUT_MS = 60000;
const SIDEBAR_OVERLAY_WIDTH = 768;

const getLastActionTime = () => Number(document.querySelector("[data-last-action-time]")?.dataset.lastActionTime);
const getFilterNames = () => document.querySelector("[data-filter-names]")?.dataset.filterNames.split(" ") ?? [];

// Updates only the nodes that differ, so that the focused input keeps what is being typed.
function patchChildren(current, target) {
  const [oldNodes, newNodes] = [[...current.childNodes], [...target.childNodes]];
  oldNodes.slice(newNodes.length).forEach((node) => node.remove());
  newNodes.forEach((newNode, index) => {
    const oldNode = oldNodes[index];
    if (!oldNode) return current.append(newNode);
    const isFocusedInput = oldNode === document.activeElement && oldNode.matches("input");
    if (isFocusedInput && oldNode.dataset.action === newNode.dataset?.action) {
      if (oldNode.value === oldNode.defaultValue) oldNode.value = newNode.value;
      oldNode.dataset.url = newNode.dataset.url ?? "";
      oldNode.defaultValue = newNode.defaultValue;
    } else if (!oldNode.cloneNode().isEqualNode(newNode.cloneNode()) || oldNode.value !== newNode.value) {
      oldNode.replaceWith(newNode);
    } else {
      patchChildren(oldNode, newNode);
    }
  });
}

// Patches `root`. If the focused input is replaced, as when its row moves, typing goes on in the new one.
function patchFragment(root, content) {
  const input = root.querySelector("input[data-action]:focus");
  const { value, defaultValue, sentValue, selectionStart, selectionEnd } = input ?? {};
  root.onchange = null; // Chromium reports a removed input's unfinished text as a change.
  patchChildren(root, content);
  if (!input || input.isConnected) return;
  const replacement = [...root.querySelectorAll("input")].find(({ dataset }) => dataset.action === input.dataset.action);
  if (!replacement) return;
  replacement.focus();
  replacement.select();
  // Unlike an assignment to `value`, this counts as typing, so leaving the input reports a change.
  if (value !== (sentValue ?? defaultValue)) document.execCommand("insertText", false, value);
  if (selectionStart !== null) replacement.setSelectionRange(selectionStart, selectionEnd);
}

// Streamlit handles popstate as it does the Back button, so each click is one history entry.
function navigateTo(url) {
  // Streamlit would delete the parameters of filters that have not been mounted yet.
  const filterCount = document.querySelectorAll('.st-key-filters [role="combobox"]').length;
  if (url.includes("=") && filterCount < getFilterNames().length) return location.assign(url);
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
  document.querySelector('[data-testid="stMain"]').scrollTo(0, 0);
}

// A sidebar link takes the filters from the address, which is ahead of the render while one loads.
function resolveHref(link) {
  if (!link.closest("[data-filter-names]")) return link.getAttribute("href");
  const parameters = [...new URLSearchParams(location.search)].filter(([name]) => getFilterNames().includes(name));
  return `${link.pathname}?${new URLSearchParams(parameters)}`.replace(/\?$/, "");
}

// Delays a click on a download button until a render includes the action that was sent at `sentAt`.
function deferDownloads(sentAt) {
  let deferredButton;
  const interceptClick = (event) => {
    if (!event.target.closest('[data-testid="stDownloadButton"]')) return;
    event.stopPropagation();
    deferredButton = event.target.closest("button");
  };
  addEventListener("click", interceptClick, true);
  const replayClick = () => {
    const isReady = getLastActionTime() >= sentAt || Date.now() > sentAt + DOWNLOAD_DEFERRAL_TIMEOUT_MS;
    if (!isReady) return setTimeout(replayClick, 50);
    removeEventListener("click", interceptClick, true);
    deferredButton?.click();
  };
  replayClick();
}

export default function ({ data: html, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".tl-fragment");
  if (root.renderedHtml !== html) {
    const template = document.createElement("template");
    template.innerHTML = root.renderedHtml = html;
    patchFragment(root, template.content);
  }
  // Streamlit keeps only the last of several quick triggers, so each repeats the recent messages.
  const sendAction = (control, extraFields) => {
    const sentAt = Date.now();
    const recentMessages = (root.messages ?? []).filter((message) => sentAt - message.sentAt < RESEND_WINDOW_MS);
    const action = { ...JSON.parse(control.dataset.action), ...extraFields };
    root.messages = [...recentMessages, { sentAt, action }];
    deferDownloads(sentAt);
    setTriggerValue("messages", root.messages);
  };
  root.onclick = (event) => {
    const control = event.target.closest('a[href^="/"], button[data-action]');
    if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (control.matches("a")) navigateTo(resolveHref(control));
    else sendAction(control);
    // On a phone, the sidebar covers the page.
    if (innerWidth < SIDEBAR_OVERLAY_WIDTH) {
      control.closest('[data-testid="stSidebar"]')?.querySelector('[data-testid="stSidebarCollapseButton"] button').click();
    }
  };
  root.onchange = ({ target }) => {
    const { name, value, dataset } = target;
    if (dataset.url) navigateTo(`${dataset.url}&${new URLSearchParams({ [name]: value })}`);
    else if (target.reportValidity()) sendAction(target, { value: (target.sentValue = value) });
  };
}
