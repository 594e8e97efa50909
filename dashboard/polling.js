// Shows a run's progress, and triggers a rerun when the run state differs from the rendered one.

const POLL_INTERVAL_MS = 2000;
const UNAUTHORIZED = 401;

export default function ({ data: { url, renderedState }, parentElement, setTriggerValue }) {
  const stopPolling = () => clearInterval(parentElement.pollTimer);
  stopPolling();
  parentElement.pollTimer = setInterval(async () => {
    const response = await fetch(url).catch(() => null);
    // The login has ended. The same address now serves the login form.
    if (response?.status === UNAUTHORIZED) location.reload();
    if (!response?.ok) return;
    const { state, progress } = await response.json();
    document.querySelector("[data-run-progress]")?.replaceChildren(progress);
    if (state === renderedState) return;
    stopPolling();
    setTriggerValue("changed", true);
  }, POLL_INTERVAL_MS);
  return stopPolling;
}
