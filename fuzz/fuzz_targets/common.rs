//! What every target asserts.

/// A workflow with an input, an operation and a loop, around one condition and one expression.
pub fn workflow(condition: &str, expression: &str) -> String {
    let [condition, expression] =
        [condition, expression].map(|text| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;"));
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

/// No panic, every trace replays, and nothing in the report can act on a terminal.
pub fn check(model: &[u8], settings: &[u8]) {
    let text = gwcheck::internals::check_briefly(model, settings).to_string();
    assert!(!text.contains("trace did not replay"), "{text}");
    assert!(!text.contains(|character: char| character.is_control() && character != '\n'), "{text:?}");
}
