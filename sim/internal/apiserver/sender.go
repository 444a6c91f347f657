package apiserver

// maxQueuedEvents is where client-go's recorder starts to drop events.
const maxQueuedEvents = 1000

// EventSender writes Kubernetes Events one at a time, beside its owner's work
// but from the same token bucket. Nobody reads them; they matter for their tokens.
type EventSender struct {
	client *Client
	call   *Call[struct{}]
	queued int
}

// NewEventSender returns a sender that spends a client's tokens.
func NewEventSender(s *Server, name string, client *Client) *EventSender {
	sender := &EventSender{client: client}
	sender.call = NewCall(s, Route[struct{}]{
		Name: name + " event", Op: Op{Create, Events},
		Done: func(struct{}, error) {
			sender.queued--
			if sender.queued > 0 {
				sender.call.Send(client, struct{}{})
			}
		},
	})
	return sender
}

// Record queues one event.
func (s *EventSender) Record() {
	s.queued = min(s.queued+1, maxQueuedEvents+1)
	if s.queued == 1 {
		s.call.Send(s.client, struct{}{})
	}
}
