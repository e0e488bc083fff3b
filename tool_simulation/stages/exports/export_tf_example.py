"""TF Examples without TensorFlow: protobuf messages with the fields of `tf.train.Example`."""

import copy
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from tool_simulation.core.base_prompt_builder import BasePromptBuilder

_DEFINITION = """
name: "example.proto" package: "tensorflow" syntax: "proto3"
message_type { name: "BytesList"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_BYTES } }
message_type { name: "FloatList"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_FLOAT } }
message_type { name: "Int64List"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_INT64 } }
message_type { name: "Feature" oneof_decl { name: "kind" }
  field { name: "bytes_list" number: 1 type_name: "BytesList" oneof_index: 0 }
  field { name: "float_list" number: 2 type_name: "FloatList" oneof_index: 0 }
  field { name: "int64_list" number: 3 type_name: "Int64List" oneof_index: 0 } }
message_type { name: "Features"
  field { name: "feature" number: 1 label: LABEL_REPEATED type_name: "FeatureEntry" }
  nested_type { name: "FeatureEntry" options { map_entry: true }
    field { name: "key" number: 1 type: TYPE_STRING }
    field { name: "value" number: 2 type_name: "Feature" } } }
message_type { name: "Example" field { name: "features" number: 1 type_name: "Features" } }
"""
# A pool of our own, so that TensorFlow can register the same names in the default one.
_pool = descriptor_pool.DescriptorPool()
_pool.Add(text_format.Parse(_DEFINITION, descriptor_pb2.FileDescriptorProto()))
Example: Any = message_factory.GetMessageClass(_pool.FindMessageTypeByName("tensorflow.Example"))


def tf_example(inputs: str, targets: str) -> Any:
    example = Example()
    example.features.feature["inputs"].bytes_list.value.append(inputs.encode())
    example.features.feature["targets"].bytes_list.value.append(targets.encode())
    return example


def export_tf_example(builder: BasePromptBuilder) -> list[Any]:
    """One Example for each model turn: `inputs` is its prompt, `targets` the rest of the turn."""
    builder.get_prompt()  # refuses an unfinished turn
    replay = copy.deepcopy(builder)
    turns = replay.get_state_mutable()
    examples = []
    while turns:
        if turns[-1].role != replay.model_role:
            turns.pop()
            continue
        whole, turn = replay.get_prompt(), turns.pop()
        inputs = replay.get_prompt(inference=True)
        targets = whole[len(inputs) :] if whole.startswith(inputs) else turn.inner_content
        examples.append(tf_example(inputs, targets))
    return examples[::-1]
