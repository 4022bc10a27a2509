from allauth.account import views as allauth
from django.urls import path

from handrail.accounts import passwords, profile, sign_in, two_step

urlpatterns = [
    path("accounts/login/", passwords.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/link/<str:token>", sign_in.sign_in_link, name="sign_in_link"),
    path("accounts/profile/", profile.profile, name="profile"),
    path("accounts/profile/confirm/", profile.confirm_address, name="confirm_address"),
    path("accounts/password/again/", passwords.reauthenticate, name="account_reauthenticate"),
    path("accounts/password/change/", passwords.change, name="account_change_password"),
    path("accounts/password/set/", passwords.set_first, name="account_set_password"),
    path("accounts/reset/", passwords.reset, name="account_reset_password"),
    path("accounts/reset/sent/", allauth.password_reset_done, name="account_reset_password_done"),
    path("accounts/reset/done/", allauth.password_reset_from_key_done, name="account_reset_password_from_key_done"),
    path("accounts/reset/<str:uidb36>/<str:key>", passwords.reset_from_link, name="account_reset_password_from_key"),
    path("accounts/code/", two_step.ask_for_code, name="mfa_authenticate"),
    path("accounts/two-step/", two_step.index, name="mfa_index"),
    path("accounts/two-step/again/", two_step.reauthenticate, name="mfa_reauthenticate"),
    path("accounts/two-step/on/", two_step.set_up, name="mfa_activate_totp"),
    path("accounts/two-step/off/", two_step.turn_off, name="mfa_deactivate_totp"),
    path("accounts/two-step/recovery/", two_step.recovery_codes, name="mfa_view_recovery_codes"),
    path("accounts/two-step/recovery/new/", two_step.new_recovery_codes, name="mfa_generate_recovery_codes"),
]
