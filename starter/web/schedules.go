package web

import "github.com/kater/kater/engine/base/diag"

func (v visit) schedules() (reply, error) {
	all, err := v.session.Schedules(v.Context())
	return show(v, "schedules", "Schedules", "/schedules", all), err
}

func (v visit) changeSchedule() (reply, error) {
	switch name, action := v.FormValue("name"), v.FormValue("do"); action {
	case "pause", "resume":
		_, err := v.session.PauseSchedule(v.Context(), name, action == "pause")
		return reply{goTo: v.Link("/schedules")}, err
	case "run":
		return v.run(v.session.RunSchedule(v.Context(), name))
	}
	return reply{}, diag.Usagef("a schedule can be run, paused or resumed")
}
