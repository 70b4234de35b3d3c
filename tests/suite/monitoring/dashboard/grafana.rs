//! Grafana's JSON for the few kinds of panel and variable that the dashboard uses.

use serde_json::{Value, json};

/// Grafana's grid is this many columns wide.
const COLUMNS: usize = 24;

fn datasource() -> Value {
    json!({"type": "prometheus", "uid": "${datasource}"})
}

fn fixed_colour(colour: &str) -> (&'static str, Value) {
    ("color", json!({"mode": "fixed", "fixedColor": colour}))
}

pub struct Panel(Value);

impl Panel {
    fn new(kind: &str, title: &str, unit: &str, description: &str, options: Value) -> Self {
        Self(json!({
            "type": kind,
            "title": title,
            "description": description,
            "datasource": datasource(),
            "targets": [],
            "fieldConfig": {"defaults": {"unit": unit}, "overrides": []},
            "options": options,
        }))
    }

    pub fn chart(title: &str, unit: &str, description: &str) -> Self {
        let options = json!({
            "legend": {"showLegend": true, "displayMode": "list", "placement": "bottom", "calcs": []},
            "tooltip": {"mode": "multi", "sort": "desc"},
        });
        let lines = json!({
            "drawStyle": "line", "lineWidth": 2, "fillOpacity": 0, "showPoints": "auto",
            "pointSize": 3, "spanNulls": false, "axisSoftMin": 0,
        });
        Self::new("timeseries", title, unit, description, options)
            .set("color", json!({"mode": "palette-classic"}))
            .set("custom", lines)
    }

    /// A coloured tile for each series now, which shows its name, its value or both.
    pub fn tiles(title: &str, text_mode: &str, description: &str) -> Self {
        let options = json!({
            "reduceOptions": {"calcs": ["lastNotNull"], "values": false},
            "textMode": text_mode, "colorMode": "background", "graphMode": "none",
            "justifyMode": "auto", "orientation": "horizontal",
            "text": {"titleSize": 14, "valueSize": 14},
        });
        Self::new("stat", title, "none", description, options)
    }

    /// The tiles of a [`super::query::status`], red at 3 and orange at 2.
    pub fn status(title: &str, description: &str, calm_colour: &str, expr: &str) -> Self {
        Self::tiles(title, "name", description)
            .colours("red", &[(1.0, calm_colour), (2.0, "orange"), (3.0, "red")])
            .query("{{cluster}} {{who}}: {{what}}", expr)
    }

    /// A bar for each series now, from nothing to the whole.
    pub fn shares(title: &str, description: &str) -> Self {
        let options = json!({
            "reduceOptions": {"calcs": ["lastNotNull"], "values": false},
            "displayMode": "basic", "orientation": "horizontal", "showUnfilled": true,
            "namePlacement": "left", "valueMode": "color", "sizing": "manual",
            "minVizHeight": 16, "maxVizHeight": 32, "text": {"titleSize": 12, "valueSize": 14},
        });
        Self::new("bargauge", title, "percentunit", description, options)
            .set("min", json!(0))
            .set("max", json!(1))
            .set("decimals", json!(0))
    }

    pub fn set(mut self, key: &str, value: Value) -> Self {
        self.0["fieldConfig"]["defaults"][key] = value;
        self
    }

    /// Colours values `base`, or by the last step that they reach.
    pub fn colours(self, base: &str, steps: &[(f64, &str)]) -> Self {
        let mut all = vec![json!({"color": base, "value": null})];
        all.extend(steps.iter().map(|(value, colour)| json!({"color": colour, "value": value})));
        self.set("color", json!({"mode": "thresholds"}))
            .set("thresholds", json!({"mode": "absolute", "steps": all}))
    }

    pub fn query(mut self, legend: &str, expr: &str) -> Self {
        let instant = self.0["type"] != "timeseries";
        let targets = self.0["targets"].as_array_mut().unwrap();
        targets.push(json!({
            "refId": char::from(b'A' + targets.len() as u8),
            "datasource": datasource(),
            "expr": expr,
            "legendFormat": legend,
            "instant": instant,
            "range": !instant,
        }));
        self
    }

    /// Sets properties of the last query's series.
    fn style(self, properties: &[(&str, Value)]) -> Self {
        let query = self.0["targets"].as_array().unwrap().last().unwrap()["refId"].clone();
        self.style_where(json!({"id": "byFrameRefID", "options": query}), properties)
    }

    fn style_where(mut self, matcher: Value, properties: &[(&str, Value)]) -> Self {
        let properties: Vec<_> =
            properties.iter().map(|(id, value)| json!({"id": id, "value": value})).collect();
        let overrides = self.0["fieldConfig"]["overrides"].as_array_mut().unwrap();
        overrides.push(json!({"matcher": matcher, "properties": properties}));
        self
    }

    /// Gives each named series its colour.
    pub fn series_colours(self, colours: &[(&str, &str)]) -> Self {
        colours.iter().fold(self, |panel, (name, colour)| {
            panel.style_where(json!({"id": "byName", "options": name}), &[fixed_colour(colour)])
        })
    }

    /// For a chart of many lines: its legend lists the highest first.
    pub fn ranked(mut self) -> Self {
        self.0["options"]["legend"] = json!({
            "showLegend": true, "displayMode": "table", "placement": "bottom",
            "calcs": ["lastNotNull"], "sortBy": "Last *", "sortDesc": true,
        });
        self
    }

    pub fn dashed(self) -> Self {
        let dashes = json!({"fill": "dash", "dash": [6, 6]});
        self.style(&[("custom.lineStyle", dashes), ("custom.lineWidth", json!(1))])
    }

    pub fn coloured(self, colour: &str) -> Self {
        self.style(&[fixed_colour(colour)])
    }

    /// One estimate as a line, in a band from its lower bound to its upper.
    pub fn band(self, estimate: &str, lower: &str, upper: &str) -> Self {
        let edge = [("custom.lineWidth", json!(0)), ("custom.showPoints", json!("never"))];
        let fill = [("custom.fillBelowTo", json!("at least")), ("custom.fillOpacity", json!(25))];
        let panel = self.query("estimate", estimate).coloured("blue");
        let panel = panel.query("at least", lower).coloured("light-blue").style(&edge);
        panel.query("at most", upper).coloured("light-blue").style(&edge).style(&fill)
    }
}

/// Lays panels out from the top, and numbers them.
#[derive(Default)]
pub struct Grid {
    pub panels: Vec<Value>,
    y: usize,
}

impl Grid {
    pub fn heading(&mut self, title: &str) {
        self.line(
            1,
            [Panel(json!({"type": "row", "title": title, "collapsed": false, "panels": []}))],
        );
    }

    /// Panels of one width, side by side.
    pub fn line<const N: usize>(&mut self, height: usize, panels: [Panel; N]) {
        let width = COLUMNS / N;
        for (index, Panel(mut panel)) in panels.into_iter().enumerate() {
            panel["id"] = json!(self.panels.len() + 1);
            panel["gridPos"] = json!({"x": index * width, "y": self.y, "w": width, "h": height});
            self.panels.push(panel);
        }
        self.y += height;
    }
}

/// A choice of one among the values of a label.
pub fn one_of_label(name: &str, label: &str, series: &str, current: &str) -> Value {
    json!({
        "type": "query", "name": name, "label": label, "datasource": datasource(),
        "query": format!("label_values({series}, {name})"), "refresh": 2, "sort": 1,
        "current": {"text": current, "value": current},
    })
}

/// A choice of several among the values of a label. "All" also matches series without it.
pub fn any_of_label(name: &str, label: &str, series: &str) -> Value {
    let mut variable = one_of_label(name, label, series, "All");
    variable["current"]["value"] = json!("$__all");
    variable["multi"] = json!(true);
    variable["includeAll"] = json!(true);
    variable["allValue"] = json!(".*");
    variable
}

pub fn one_of(name: &str, label: &str, values: &[&str], current: &str) -> Value {
    let option = |value: &str| json!({"text": value, "value": value, "selected": value == current});
    json!({
        "type": "custom", "name": name, "label": label, "query": values.join(","),
        "options": values.iter().copied().map(option).collect::<Vec<_>>(),
        "current": option(current),
    })
}
