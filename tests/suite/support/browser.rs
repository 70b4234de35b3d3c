//! Headless Chromium, driven over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(90);

pub struct Browser {
    child: Child,
    commands: ChildStdin,
    messages: Receiver<Value>,
    session: Option<Value>,
    last_id: u64,
    /// Every address that a page has asked for.
    pub requests: Vec<String>,
    /// Uncaught exceptions, dialogs, and whatever the page's security policy has blocked.
    pub complaints: Vec<String>,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        // Chromium takes commands on descriptor 3 and answers on 4.
        let mut child = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args([
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--hide-scrollbars",
                "--remote-debugging-pipe",
            ])
            .args([
                "--disable-dev-shm-usage",
                "--disable-background-networking",
                "--no-proxy-server",
            ])
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (sender, messages) = mpsc::channel();
        let answers = BufReader::new(child.stdout.take().unwrap()).split(0).map_while(Result::ok);
        std::thread::spawn(move || {
            answers
                .flat_map(|bytes| serde_json::from_slice(&bytes))
                .try_for_each(|each| sender.send(each))
        });
        let mut browser = Self {
            commands: child.stdin.take().unwrap(),
            child,
            messages,
            session: None,
            last_id: 0,
            requests: Vec::new(),
            complaints: Vec::new(),
            _profile: profile,
        };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Network", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        write!(self.commands, "{command}\0").expect("is chromium installed? Run .ci/tools");
        loop {
            let message = self.messages.recv_timeout(PATIENCE);
            let mut message = message.expect("chromium is missing or silent: run .ci/tools");
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.note(&message);
        }
    }

    fn note(&mut self, event: &Value) {
        let details = &event["params"];
        match event["method"].as_str().unwrap_or_default() {
            "Network.requestWillBeSent" => {
                self.requests.push(details["request"]["url"].as_str().unwrap().to_owned());
            }
            "Runtime.exceptionThrown" | "Page.javascriptDialogOpening" => {
                self.complaints.push(details.to_string());
            }
            "Log.entryAdded" if details["entry"]["source"] == "security" => {
                self.complaints.push(details.to_string());
            }
            _ => {}
        }
    }

    #[track_caller]
    pub fn open(&mut self, url: &str) {
        self.evaluate("window.isLeft = true");
        self.call("Page.navigate", json!({"url": url}));
        self.wait_until("!window.isLeft && document.readyState == 'complete'");
    }

    /// `scheme` is `light` or `dark`.
    pub fn emulate(&mut self, width: u32, height: u32, scheme: &str) {
        let screen = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600});
        self.call("Emulation.setDeviceMetricsOverride", screen);
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.call("Emulation.setEmulatedMedia", json!({"features": features}));
    }

    /// The value of a JavaScript expression in the page.
    #[track_caller]
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let mut outcome =
            self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}));
        assert!(outcome["exceptionDetails"].is_null(), "{expression}: {outcome}");
        outcome["result"]["value"].take()
    }

    /// Such as `Tab`, `Enter` or `ArrowLeft`, with its Windows key code.
    pub fn press(&mut self, key: &str, code: u8) {
        let text = if key == "Enter" { "\r" } else { "" };
        for kind in ["keyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text}),
            );
        }
    }

    /// Moves the mouse to this point of the window, or touches it.
    pub fn point(&mut self, point: &Value, is_touch: bool) {
        if is_touch {
            self.call(
                "Input.dispatchTouchEvent",
                json!({"type": "touchStart", "touchPoints": [point]}),
            );
            self.call("Input.dispatchTouchEvent", json!({"type": "touchEnd", "touchPoints": []}));
        } else {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": "mouseMoved", "x": point["x"], "y": point["y"]}),
            );
        }
    }

    /// What a reader sees in the first element that the selector finds.
    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        let text = self.evaluate(&format!("document.querySelector({}).innerText", json!(selector)));
        text.as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn wait_until(&mut self, condition: &str) {
        let began = Instant::now();
        while self.evaluate(condition) != true {
            assert!(began.elapsed() < PATIENCE, "never true: {condition}\n{}", self.text("body"));
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// The whole page, as PNG.
    pub fn screenshot(&mut self) -> Vec<u8> {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let size = self.call("Page.getLayoutMetrics", json!({}))["cssContentSize"].take();
        let clip =
            json!({"x": 0, "y": 0, "width": size["width"], "height": size["height"], "scale": 1});
        let shot = self
            .call("Page.captureScreenshot", json!({"captureBeyondViewport": true, "clip": clip}));
        BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = write!(self.commands, "{}\0", json!({"id": 0, "method": "Browser.close"}));
        // Its end of the pipe closes when it has gone.
        while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
