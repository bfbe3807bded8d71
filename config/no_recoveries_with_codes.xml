<?xml version="1.0"?>
<!-- A behaviour tree for Nav2 that plans and follows, and fails rather than spin or reverse.
     It is no_recoveries.xml for releases after Humble, and also says why it has failed. -->
<root BTCPP_format="4" main_tree_to_execute="NoRecoveries">
  <BehaviorTree ID="NoRecoveries">
    <PipelineSequence name="PlanAndFollow">
      <RateController hz="1.0">
        <ComputePathToPose goal="{goal}" planner_id="GridBased" path="{path}"
                           error_code_id="{compute_path_error_code}" server_timeout="500"/>
      </RateController>
      <FollowPath controller_id="FollowPath" path="{path}"
                  error_code_id="{follow_path_error_code}" server_timeout="500"/>
    </PipelineSequence>
  </BehaviorTree>
</root>
