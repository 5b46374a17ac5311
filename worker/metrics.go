package worker

import (
	"context"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kater/kater/workflows/jobs"
)

// counting counts each job that ends and each activity that is tried again.
type counting struct {
	interceptor.WorkerInterceptorBase
}

func (*counting) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &countedJob{interceptor.WorkflowInboundInterceptorBase{Next: next}}
}

func (*counting) InterceptActivity(ctx context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	if activity.GetInfo(ctx).Attempt > 1 {
		activity.GetMetricsHandler(ctx).Counter("kater.retries").Inc(1)
	}
	return next
}

type countedJob struct {
	interceptor.WorkflowInboundInterceptorBase
}

func (j *countedJob) ExecuteWorkflow(ctx workflow.Context, input *interceptor.ExecuteWorkflowInput) (any, error) {
	result, err := j.Next.ExecuteWorkflow(ctx, input)
	state := "succeeded"
	if temporal.IsCanceledError(err) {
		state = "cancelled"
	} else if ended, _ := result.(jobs.Result); err != nil || ended.Failure != "" {
		state = "failed"
	}
	// The handler records nothing while a history is replayed.
	metrics := workflow.GetMetricsHandler(ctx).WithTags(map[string]string{"state": state})
	metrics.Counter("kater.jobs").Inc(1)
	metrics.Timer("kater.job.duration").Record(workflow.Now(ctx).Sub(workflow.GetInfo(ctx).WorkflowStartTime))
	return result, err
}
