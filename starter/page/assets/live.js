// A page with running work has an element #live. It is fetched again until the work ends, and then the page is loaded anew.
async function follow() {
  const live = document.getElementById("live");
  try {
    const response = await fetch(location.href);
    const next = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
    if (!next) {
      location.reload();
      return;
    }
    // Replacing the element that has the focus would lose a keyboard's place.
    if (!live.contains(document.activeElement) && next.innerHTML !== live.innerHTML) live.replaceWith(next);
  } catch {
    live.textContent = "kater serve has stopped. The job goes on without it.";
    return;
  }
  setTimeout(follow, 400);
}
if (document.getElementById("live")) follow();
