"""The forms of a benchmark case. What a user is shown is also what a case is checked against.

A word in capitals is one of FIELDS, or else sizes joined by x. "a|b" is a choice, and the words in brackets are
options, in any order.
"""

import re

SIZE = r"[1-9]\d*"
DIMS = rf"{SIZE}(x{SIZE}){{0,4}}"
PER_AXIS = r"\d+(,\d+)*"
FIELDS = {
    "TYPE": "f32|bf16|f16|s32|s8|u8",
    "LAYOUT": "nchw|nhwc",
    "NxCxSPATIAL_DIMS": rf"{SIZE}(x{SIZE}){{2,4}}",
    "NUMBER": r"\d+",
    "MODEL": r"\w+",
    "A": rf"{SIZE}(x{SIZE})+(:t|:any|:{PER_AXIS})?",
    "B": rf"{SIZE}(x{SIZE})+(:t|:any|:{PER_AXIS})?",
    "SIZExSTRIDExPAD": rf"{SIZE}x{SIZE}x\d+",
    "MBxGROUPSxICxOCxSIZExKERNELxSTRIDExPAD[xDILATION]": rf"({SIZE}x){{4}}({SIZE}(,{SIZE})*x){{3}}{PER_AXIS}"
    rf"(x{SIZE}(,{SIZE})*)?",
}
INT8 = "[7bit] [saturating]"
FORMS = [
    "conv|deconv fwd|bwd_d|bwd_w TYPE any|plain|nhwc MBxGROUPSxICxOCxSIZExKERNELxSTRIDExPAD[xDILATION] "
    f"[1d|3d] [auto] {INT8}",
    f"ip fwd|bwd_d|bwd_w TYPE any|plain MBxICxOC [nobias] [gelu|requantize] {INT8}",
    f"matmul TYPE A B {INT8}",
    "lstm|gru|lbr_gru|rnn infer|fwd|bwd TYPE any|plain LAYERSxSTEPSxMBxICxHIDDEN "
    f"[bidirectional] [projection] {INT8}",
    "prelu fwd|bwd TYPE LAYOUT DIMS ALPHA_DIMS",
    "gelu|gelu_tanh|relu|sigmoid|swish|tanh fwd|bwd TYPE LAYOUT DIMS",
    "add|mul fwd TYPE LAYOUT DIMS OPERAND_DIMS",
    "sum|concat fwd TYPE LAYOUT DIMS COUNT",
    "shuffle fwd TYPE LAYOUT DIMS GROUPS",
    "reorder fwd TYPE LAYOUT DIMS",
    "reduce fwd TYPE LAYOUT DIMS RESULT_DIMS sum|mean|max|norm",
    "softmax fwd|bwd TYPE LAYOUT DIMS [log] [channels]",
    "bnorm|lnorm fwd|bwd TYPE LAYOUT DIMS [global]",
    "lrn fwd|bwd TYPE LAYOUT DIMS across|within",
    "maxpool|avgpool fwd|bwd|infer TYPE LAYOUT NxCxSPATIAL_DIMS [SIZExSTRIDExPAD]",
    "nearest|linear fwd|bwd TYPE LAYOUT NxCxSPATIAL_DIMS NEW_SPATIAL_DIMS",
    "getitem bwd f32|f64|bf16|f16 uniform|zipf INDICESxROWSxWIDTH",
    "call add|relu|prelu|copy|softmax|sum|layer_norm|matmul|inner_product|getitem ROWSxCOLUMNS [out]",
    "op glu|rope|kth_value|soft_margin|multi_margin|ctc|dropout|group_norm|rms_norm|concat|adamw|amsgrad|sum|nansum|"
    "amax|argmax fwd|bwd f32|bf16|f16|f64 DIMS [NUMBER]",
    "miopen activation|softmax|op_tensor|convolution|pooling|lrn|batch_norm|batch_norm_backward|layer_norm|reduce|glu|"
    "rope|kth_value|adam|ctc|rnn|fusion_plan|solution|rnn_shared_descriptor|rnn_own_descriptors|"
    "pooling_u16|pooling_u32|pooling_u64|pooling_u16_backward|pooling_u32_backward|pooling_u64_backward",
    "infer|train|int8|sizes MODEL dense|channels_last|mkldnn BATCH [auto]",
    "pytorch infer|frozen|train resnet18|minilm|distilgpt2|prelu|shared_prelu INPUT_DIMS [channels_last]",
]


def matches(field: str, word: str) -> bool:
    sizes = DIMS if field.endswith("DIMS") else "x".join(SIZE for _ in field.split("x"))
    return bool(re.fullmatch(FIELDS.get(field, sizes if field[0].isupper() else field), word))


def spelled(field: str) -> str:
    if field in ("TYPE", "LAYOUT"):
        return FIELDS[field]
    return f"{field} (up to 5 sizes, as in 8x64x56x56)" if field.endswith("DIMS") else field


def misfit(words: list[str], form: str) -> str | None:
    """The first way in which `words` are not of `form`."""
    fields = [field for field in form.split() if field[0] != "["]
    options = [field[1:-1] for field in form.split() if field[0] == "["]
    for field, word in zip(fields, words, strict=False):
        if not matches(field, word):
            return f"'{word}' should be {spelled(field)}"
    if len(words) < len(fields):
        return f"{spelled(fields[len(words)])} is missing"
    extras = [word for word in words[len(fields) :] if not any(matches(option, word) for option in options)]
    return f"'{extras[0]}' is no option" if extras else None


def mistake(case: str) -> str | None:
    """What is wrong with `case`, and what was expected."""
    words = case.split() or [""]
    families = {family: form for form in FORMS for family in form.split()[0].split("|")}
    if words[0] not in families:
        return f"'{case}' is no case. A case starts with one of: {', '.join(sorted(families))}"
    form = families[words[0]]
    reason = misfit(words, form)
    if not reason and words[0] in ("conv", "deconv"):
        groups, *channels = map(int, words[4].split("x")[1:4])
        reason = "GROUPS should divide IC and OC" if any(count % groups for count in channels) else None
    if not reason and "projection" in words and words[0] != "lstm":
        reason = "only an LSTM has a projection"
    return reason and f"in '{case}', {reason}. Expected:\n  {form}"
