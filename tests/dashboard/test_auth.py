import asyncio
from http.client import HTTPConnection

import httpx
import pytest
from playwright.sync_api import expect
from starlette.middleware.sessions import SessionMiddleware
from starlette.responses import Response

from dashboard.auth import protect_app
from tests.dashboard.browser import open_browser, start_dashboard
from tests.support.commands import call_main
from tests.support.workspaces import query_published

PASSWORD = "a long enough pässword"
WEBSOCKET_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def get_status(base_url, path, **headers):
    connection = HTTPConnection(base_url.removeprefix("http://"))
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


def get_thumbnail_path(workspace):
    return "/picture/{}/whole".format(
        *query_published(workspace, "SELECT min(photo_id) FROM photos")[0]
    )


def test_non_loopback_host_requires_a_password(workspace, monkeypatch):
    for password in ("", "short"):
        monkeypatch.setenv("TRENDLOOM_PASSWORD", password)
        result = call_main(workspace, "dashboard", "--host", "0.0.0.0")
        assert result.returncode == 1 and "TRENDLOOM_PASSWORD" in result.stderr


def test_without_a_password_only_loopback_host_headers_are_accepted(demo):
    with start_dashboard(demo[0]) as base_url:
        assert get_status(base_url, get_thumbnail_path(demo[0])) == 200
        assert get_status(base_url, get_thumbnail_path(demo[0]), Host="shop.example") == 400
        assert get_status(base_url, get_thumbnail_path(demo[0]).replace("whole", "5-5-1")) == 404


def test_login_is_required_and_redirects_to_the_requested_url(demo):
    with (
        start_dashboard(demo[0], TRENDLOOM_PASSWORD=PASSWORD) as base_url,
        open_browser(base_url) as page,
    ):
        assert (
            get_status(base_url, get_thumbnail_path(demo[0]), Cookie="trendloom-login=guess") == 401
        )
        assert get_status(base_url, "/_stcore/stream", **WEBSOCKET_HEADERS) == 403
        page.goto("/products?words=breton")
        for password, expected_text in (
            ("wrong", "That is not the password"),
            (PASSWORD, "Breton Stripe"),
        ):
            page.get_by_label("Password").fill(password)
            page.get_by_role("button", name="Log in").click()
            expect(page.get_by_text(expected_text).first).to_be_visible()
        # Ending the session elsewhere leaves this page open with an expired login.
        cookies = page.context.cookies()
        page.request.post(page.locator(".tl-navigation form").get_attribute("action"))
        page.context.add_cookies(cookies)
        expect(page.get_by_text("Your login has ended")).to_be_visible()
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        expect(page.get_by_text("Breton Stripe").first).to_be_visible()
        page.get_by_role("button", name="Log out").click()
        expect(page.get_by_label("Password")).to_be_visible()


def create_protected_app():
    """Protect an app that, like Streamlit, writes to a session of its own."""

    async def write_session(scope, receive, send):
        scope["session"]["state"] = 1
        await Response()(scope, receive, send)

    return protect_app(SessionMiddleware(write_session, "inner key"), PASSWORD)


def send_request(app, method, url, **options):
    request = httpx.Request(method, url, **options)
    return asyncio.run(httpx.ASGITransport(app).handle_async_request(request))


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_session_cookie_is_restricted_and_valid_for_one_server(scheme):
    app, url = create_protected_app(), f"{scheme}://localhost//shop.example?page=2"
    login = send_request(app, "POST", url, data={"password": PASSWORD})
    assert login.headers["location"] == "/shop.example?page=2"
    cookie, *flags = login.headers["set-cookie"].split("; ")
    assert flags == ["path=/", "httponly", "samesite=lax", *["secure"] * (scheme == "https")]

    response = send_request(app, "GET", url, headers={"Cookie": cookie})
    assert response.status_code == 200
    assert "trendloom-login" not in response.headers["set-cookie"]
    restarted_app = create_protected_app()
    assert send_request(restarted_app, "GET", url, headers={"Cookie": cookie}).status_code == 401


def test_logout_revokes_only_its_own_session():
    app, url = create_protected_app(), "http://localhost/"
    logins = [send_request(app, "POST", url, data={"password": PASSWORD}) for _ in range(2)]
    sessions = [{"Cookie": login.headers["set-cookie"].split(";")[0]} for login in logins]
    assert send_request(app, "POST", f"{url}logout", headers=sessions[0]).status_code == 303
    statuses = [send_request(app, "GET", url, headers=session).status_code for session in sessions]
    assert statuses == [401, 200]


def test_oversized_login_form_is_rejected():
    form = {"password": PASSWORD, "padding": "x" * 2000}
    response = send_request(create_protected_app(), "POST", "http://localhost/", data=form)
    assert response.status_code == 401
