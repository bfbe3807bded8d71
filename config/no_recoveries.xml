<?xml version="1.0"?>
<!-- A behaviour tree for Nav2 that plans and follows, and fails rather than spin or reverse.
     The pilot uses it with behavior_tree: no_recoveries. It names Nav2's default plug-ins. -->
<root BTCPP_format="4" main_tree_to_execute="NoRecoveries">
  <BehaviorTree ID="NoRecoveries">
    <PipelineSequence name="PlanAndFollow">
      <RateController hz="1.0">
        <ComputePathToPose goal="{goal}" planner_id="GridBased" path="{path}" server_timeout="500"/>
      </RateController>
      <FollowPath controller_id="FollowPath" path="{path}" server_timeout="500"/>
    </PipelineSequence>
  </BehaviorTree>
</root>
