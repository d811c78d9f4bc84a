//! What every target asserts.

/// A workflow with an input, an operation and a loop, around one condition and one expression.
pub fn workflow(condition: &str, expression: &str) -> String {
    let [condition, expression] = [condition, expression].map(escaped);
    format!(
        r#"<workflow xmlns:p="urn:p">
          <place ID="order"><token><data><o id="7"><n>2</n><n>5</n><p:s>ok</p:s></o></data></token></place>
          <place ID="limit"><token><data>3</data></token></place>
          <place ID="answer"/><place ID="done"/>
          <transition ID="ask">
            <inputPlace placeID="order" edgeExpression="x"/>
            <outputPlace placeID="answer" edgeExpression="r"/><operation/>
          </transition>
          <transition ID="test">
            <inputPlace placeID="answer" edgeExpression="x"/><readPlace placeID="limit" edgeExpression="y"/>
            <outputPlace placeID="done"/><condition>{condition}</condition>
          </transition>
          <transition ID="again">
            <inputPlace placeID="order" edgeExpression="x"/><readPlace placeID="limit" edgeExpression="y"/>
            <outputPlace placeID="order" edgeExpression="{expression}"/><outputPlace placeID="answer" edgeExpression="$x"/>
          </transition>
        </workflow>"#
    )
}

/// A net with a variable of each type, and a loop with one guard.
pub fn net_with_data(guard: &str) -> String {
    let guard = escaped(guard);
    format!(
        r#"<pnml><net id="net">
          <place id="open"><initialMarking><text>1</text></initialMarking></place>
          <place id="done"><finalMarking><text>1</text></finalMarking></place>
          <transition id="edit" guard="{guard}"><writeVariable>s</writeVariable></transition>
          <transition id="close" guard="x &gt; n || b"/>
          <arc source="open" target="edit"/><arc source="edit" target="open"/>
          <arc source="open" target="close"/><arc source="close" target="done"/>
          <variables>
            <variable type="java.lang.Double"><name>x</name></variable>
            <variable type="java.lang.Integer" minValue="0" maxValue="9"><name>n</name></variable>
            <variable type="java.lang.Boolean"><name>b</name></variable>
            <variable type="java.lang.String"><name>s</name></variable>
            <variable type="java.util.Date"><name>d</name></variable>
            <variable type="java.lang.String"><name>x é:y</name></variable>
          </variables>
        </net></pnml>"#
    )
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

/// No panic, every trace replays, and nothing in the report can act on a terminal.
pub fn check(model: &[u8], settings: &[u8]) {
    let text = gwcheck::internals::check_briefly(model, settings).to_string();
    assert!(!text.contains("trace did not replay"), "{text}");
    assert!(!text.contains(|character: char| character.is_control() && character != '\n'), "{text:?}");
}
